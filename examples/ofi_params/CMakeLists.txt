add_library(ofi_params SHARED init.c progress.c)
plugreg_target_defaults(ofi_params)
target_link_libraries(ofi_params PRIVATE plugreg)
set_target_properties(ofi_params PROPERTIES
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
