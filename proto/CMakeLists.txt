# Messages and service descriptors. Calls go by descriptor (common/rpc), so there are no stubs.
find_program(PROTOC protoc REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} secateur/v1/*.proto)

set(out ${CMAKE_CURRENT_BINARY_DIR})
add_library(proto STATIC)
foreach(schema IN LISTS schemas)
  string(REPLACE ".proto" "" stem ${out}/${schema})
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h DEPENDS ${schema}
    COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${schema})
  target_sources(proto PRIVATE ${stem}.pb.cc)
endforeach()

target_include_directories(proto SYSTEM PUBLIC ${out})
target_link_libraries(proto PUBLIC lib::protobuf)
target_compile_options(proto PRIVATE -O1)
