secateur_program(COLD)
set_target_properties(cli PROPERTIES OUTPUT_NAME secateur)
