# Back ends for the tests alone, which are not installed.
if tests.disabled()
  subdir_done()
endif

foreach name : ['faulty', 'manual']
  backends += {name: {'sources': files(name + '.c', 'pretend.c'), 'install': false}}
endforeach
if 'cuda' in backends
  backends += {'nvrtc': {
    'sources': files('nvrtc.c', 'pretend.c'),
    'dependencies': generator_dep,
    'install': false,
  }}
endif
