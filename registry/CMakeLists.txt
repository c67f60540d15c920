# In the order of the layers: each folder includes only those above it.
add_subdirectory(base)
add_subdirectory(process)
add_subdirectory(loading)
add_subdirectory(watch)
add_subdirectory(params)
add_subdirectory(slots)
add_subdirectory(vendors)
target_sources(plugreg_core PRIVATE registry.c)
