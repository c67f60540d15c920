plugreg_bench_plugin(large SOURCES large.c)
add_executable(bench_loads_child child.c)
plugreg_target_defaults(bench_loads_child)
target_link_libraries(bench_loads_child PRIVATE plugreg ${CMAKE_DL_LIBS})
# So that both ways search the same folders, and none of the build's own.
set_target_properties(bench_loads_child PROPERTIES SKIP_BUILD_RPATH ON)

plugreg_bench(loads SOURCES suite.c NEEDS bench_large bench_loads_child DEFINES
    CHILD_PROGRAM="$<TARGET_FILE:bench_loads_child>"
    LIBRARY_FOLDER="$<TARGET_FILE_DIR:plugreg>"
    MODULES_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/modules")

# Eight folders of a module system, with 40 libraries in each.
foreach(module RANGE 1 8)
    foreach(library RANGE 1 40)
        file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/modules/${module}/libmodule${module}_${library}.so "")
    endforeach()
endforeach()
