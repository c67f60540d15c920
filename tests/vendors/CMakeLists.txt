plugreg_test_plugin(vendor SOURCES vendor.c)

foreach(name filling changing corners racing real_modules)
    plugreg_test(${name} SOURCES ${name}.c fixture.c NEEDS vendor)
endforeach()
target_compile_definitions(vendors.real_modules PRIVATE
    SYSTEM_LIBDIR="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
