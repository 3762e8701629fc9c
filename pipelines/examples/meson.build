example = executable('gst-cufft-example', 'tone.c', dependencies: [api_dep, dependency('gstreamer-app-1.0'), math_dep])
