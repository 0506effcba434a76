secateur_program(COLD)
# Each command stands beside its helpers, and is compiled into the program so that it registers.
file(GLOB commands CONFIGURE_DEPENDS */*_command.cc)
target_sources(cli PRIVATE ${commands})
set_target_properties(cli PROPERTIES OUTPUT_NAME secateur)
