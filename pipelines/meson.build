# The programs behind `python3 pipelines/bench`. They are not installed.
executable('gst-cufft-timer', 'bench/timer.c', dependencies: gst_dep)
executable('gst-cufft-peer-fftw', 'bench/peer_fftw.c',
  dependencies: [dependency('fftw3f'), dependency('glib-2.0')])
executable('gst-cufft-feeder', 'bench/feeder.c', dependencies: [api_dep, dependency('gstreamer-app-1.0')])

subdir('examples')
executable('gst-cufft-packets', 'bench/packets.c', dependencies: [gst_dep, dependency('gio-2.0')])
