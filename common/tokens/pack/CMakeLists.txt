add_executable(common_tokens_pack main.cc)
target_link_libraries(common_tokens_pack PRIVATE common_base common_tokens_table lib::boost_json)
target_compile_options(common_tokens_pack PRIVATE -O0)
