# Each public header compiles alone, under the warnings that strict hosts use.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
    ${PROJECT_SOURCE_DIR}/include/plugreg/*)
set(sources "")
foreach(header IN LISTS headers)
    foreach(extension c cpp)
        if(extension STREQUAL "cpp" OR header MATCHES "\\.h$")
            file(CONFIGURE OUTPUT ${header}.${extension}
                CONTENT "#include <${header}>\n#include <${header}>\nextern int not_empty;\n")
            list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${header}.${extension})
        endif()
    endforeach()
endforeach()
add_library(headers_alone OBJECT layout.c ${sources})

# And all of them together, with declarations, in the oldest languages that hosts may use.
add_library(headers_oldest OBJECT oldest.c oldest.cpp)
set_target_properties(headers_oldest PROPERTIES C_STANDARD 99 C_EXTENSIONS ON CXX_STANDARD 14)

foreach(target headers_alone headers_oldest)
    target_link_libraries(${target} PRIVATE plugreg_headers)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror
        $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast -Wzero-as-null-pointer-constant>)
endforeach()

plugreg_test(wrapper SOURCES wrapper.cpp NEEDS codec-one codec-two)
plugreg_test(exports)
target_compile_definitions(headers.exports PRIVATE
    NM="${CMAKE_NM}" READELF="${CMAKE_READELF}" LIBRARY="$<TARGET_FILE:plugreg>"
    WITH_NCCL=$<BOOL:${PLUGREG_NCCL}> WITH_MPI=$<BOOL:${PLUGREG_MPI}>)
