# How a suite of benchmarks is built.

add_custom_target(bench-suites)
add_custom_target(bench-other-builds)
# The names of all suites, and of those with other builds, for run.sh.
file(WRITE ${PROJECT_BINARY_DIR}/bench/suites.txt "")
file(WRITE ${PROJECT_BINARY_DIR}/bench/portable.txt "")

function(plugreg_bench_defaults target)
    plugreg_target_defaults(${target})
    target_compile_options(${target} PRIVATE
        $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
    target_compile_definitions(${target} PRIVATE
        BENCH_PLUGIN_DIR="${PROJECT_BINARY_DIR}/bench/plugins")
endfunction()

# plugreg_bench_plugin(NAME SOURCES ... [DEFINES ...] [LIBRARIES ...])
# Builds the target bench_NAME as the file that BENCH_PLUGIN("NAME") names.
function(plugreg_bench_plugin name)
    cmake_parse_arguments(ARG "" "" "SOURCES;DEFINES;LIBRARIES" ${ARGN})
    add_library(bench_${name} SHARED ${ARG_SOURCES})
    plugreg_bench_defaults(bench_${name})
    target_compile_options(bench_${name} PRIVATE $<$<COMPILE_LANGUAGE:C>:-Wno-missing-prototypes>)
    target_compile_definitions(bench_${name} PRIVATE ${ARG_DEFINES})
    target_link_libraries(bench_${name} PRIVATE plugreg_headers ${ARG_LIBRARIES})
    set_target_properties(bench_${name} PROPERTIES
        OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/plugins)
endfunction()

# plugreg_bench(NAME [ARCHIVE] [SOURCES ...] [PORTABLE ...] [LIBRARIES ...] [DEFINES ...] [NEEDS targets...])
# Builds the target bench-NAME: a library that bench-host opens, in a process of its own. PORTABLE
# sources are C that is also valid C++20. A suite that has some is also built as an executable, and
# both ways again with those sources as C++; these builds run the BENCH_EVERYWHERE cases.
# ARCHIVE links libplugreg.a into it.
function(plugreg_bench name)
    cmake_parse_arguments(ARG "ARCHIVE" "" "SOURCES;PORTABLE;LIBRARIES;DEFINES;NEEDS" ${ARGN})
    set(program ${PROJECT_SOURCE_DIR}/bench/harness/program.c)

    # C++ peers are slow to compile, so all the builds share one compilation of them.
    set(peers ${ARG_SOURCES})
    list(FILTER peers INCLUDE REGEX "\\.cpp$")
    if(peers AND ARG_PORTABLE)
        list(REMOVE_ITEM ARG_SOURCES ${peers})
        add_library(bench-${name}.peers OBJECT ${peers})
        set_target_properties(bench-${name}.peers PROPERTIES POSITION_INDEPENDENT_CODE ON)
        list(APPEND ARG_SOURCES $<TARGET_OBJECTS:bench-${name}.peers>)
        set(objects bench-${name}.peers)
    endif()

    add_library(bench-${name} MODULE ${ARG_PORTABLE} ${ARG_SOURCES})
    set(builds bench-${name})
    add_dependencies(bench-suites bench-${name})
    file(APPEND ${PROJECT_BINARY_DIR}/bench/suites.txt "${name}\n")

    if(ARG_PORTABLE)
        foreach(source IN LISTS ARG_PORTABLE)
            set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/as_cxx/${source}pp)
            file(CONFIGURE OUTPUT ${wrapper}
                CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
            list(APPEND as_cxx ${wrapper})
        endforeach()
        add_library(bench-${name}.cxx MODULE EXCLUDE_FROM_ALL ${as_cxx} ${ARG_SOURCES})
        add_executable(bench-${name}.exe EXCLUDE_FROM_ALL ${program} ${ARG_PORTABLE} ${ARG_SOURCES})
        add_executable(bench-${name}.cxx.exe EXCLUDE_FROM_ALL ${program} ${as_cxx} ${ARG_SOURCES})
        list(APPEND builds bench-${name}.cxx bench-${name}.exe bench-${name}.cxx.exe)
        add_dependencies(bench-other-builds ${builds})
        file(APPEND ${PROJECT_BINARY_DIR}/bench/portable.txt "${name}\n")
    endif()

    foreach(build IN LISTS builds objects)
        string(REGEX REPLACE "^bench-" "" file_name ${build})
        plugreg_bench_defaults(${build})
        target_compile_definitions(${build} PRIVATE ${ARG_DEFINES})
        target_link_libraries(${build} PRIVATE
            bench_harness $<IF:$<BOOL:${ARG_ARCHIVE}>,plugreg_static,plugreg> ${ARG_LIBRARIES}
            ${CMAKE_DL_LIBS})
        add_dependencies(${build} bench-host ${ARG_NEEDS})
        set_target_properties(${build} PROPERTIES PREFIX "" OUTPUT_NAME ${file_name}
            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin
            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)
    endforeach()
endfunction()
