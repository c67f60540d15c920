plugreg_test(values INTERNAL)
foreach(name changes files layers names scopes)
    plugreg_test(${name} SOURCES ${name}.c sample.c)
endforeach()
