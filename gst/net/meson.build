net_sources = files('packet.c', 'pieces.c', 'receiver.c', 'report.c', 'sequence.c')
net_libraries = [core_dep, dependency('gio-2.0')]
net_dep = declare_dependency(dependencies: net_libraries,
  link_with: static_library('net', net_sources, dependencies: net_libraries, gnu_symbol_visibility: 'hidden'))
