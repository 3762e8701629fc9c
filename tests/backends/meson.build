# Back ends for the tests alone, which are not installed.
if get_option('tests').disabled()
  subdir_done()
endif

backends += {'manual': {'sources': files('manual.c', 'pretend.c'), 'install': false}}
if 'cuda' in backends
  backends += {'nvrtc': {
    'sources': files('nvrtc.c', 'pretend.c'),
    'dependencies': generator_dep,
    'install': false,
  }}
endif
