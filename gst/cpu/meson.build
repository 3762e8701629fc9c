# The vector code is compiled for each precision and instruction set; the back end picks one at run time.
instruction_sets = {'plain': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma', '-mf16c']}
endif

cpu_loops = []
foreach set_name, set_flags : instruction_sets
  foreach precision, is_double : {'single': 0, 'double': 1}
    variant = set_name + '_' + precision
    cpu_loops += static_library('loops_' + variant, 'align.c', 'lengthwise.c', 'loops.c', 'transform.c',
      c_args: set_flags + [
        '-DGST_CUFFT_DOUBLE=@0@'.format(is_double),
        '-DGST_CUFFT_VARIANT=' + variant,
        # Neither errno nor the exception flags are read, and keeping them would stop vectorisation.
        '-fno-math-errno', '-fno-trapping-math',
        '-fopenmp-simd',
      ],
      dependencies: core_dep.partial_dependency(compile_args: true, includes: true),
      override_options: ['optimization=3'],
      gnu_symbol_visibility: 'hidden',
      pic: true)
  endforeach
endforeach

backends += {'cpu': {
  'sources': files('backend.c', 'fft.c', 'kernel.c', 'launch.c', 'merge.c', 'reduce.c', 'scratch.c', 'stage.c',
    'view.c'),
  'link_with': cpu_loops,
  'dependencies': [
    dependency('fftw3'),
    dependency('fftw3f'),
    cc.find_library('fftw3_threads'),
    cc.find_library('fftw3f_threads'),
  ],
}}
