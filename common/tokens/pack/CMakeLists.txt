add_executable(common_tokens_pack main.cc ../rank_table.cc)
target_include_directories(common_tokens_pack PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(common_tokens_pack PRIVATE common_system lib::boost_json)
target_compile_options(common_tokens_pack PRIVATE -O0)
