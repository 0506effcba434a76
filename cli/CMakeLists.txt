secateur_program()
set_target_properties(cli PROPERTIES OUTPUT_NAME secateur)
target_compile_options(cli PRIVATE -O1)
