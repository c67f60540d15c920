# Each public header compiles alone, as C and as C++, under the warnings that strict hosts use.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
    ${PROJECT_SOURCE_DIR}/include/plugreg/*)
add_library(headers_alone OBJECT layout.c)
foreach(header IN LISTS headers)
    foreach(extension c cpp)
        if(extension STREQUAL "cpp" OR header MATCHES "\\.h$")
            file(CONFIGURE OUTPUT ${header}.${extension}
                CONTENT "#include <${header}>\n#include <${header}>\nextern int not_empty;\n")
            target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.${extension})
        endif()
    endforeach()
endforeach()
target_link_libraries(headers_alone PRIVATE plugreg_headers)
target_compile_options(headers_alone PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror
    $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast -Wzero-as-null-pointer-constant>)

plugreg_test(wrapper SOURCES wrapper.cpp NEEDS codec-one codec-two)
plugreg_test(exports)
target_compile_definitions(headers.exports PRIVATE
    NM="${CMAKE_NM}" READELF="${CMAKE_READELF}" LIBRARY="$<TARGET_FILE:plugreg>")
