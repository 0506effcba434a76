# `proto` holds the messages and links no gRPC; `proto_services` holds the stubs of *_service.proto.
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} secateur/v1/*.proto)

set(out ${CMAKE_CURRENT_BINARY_DIR})
set(messages "")
set(stubs "")
foreach(schema IN LISTS schemas)
  string(REPLACE ".proto" "" stem ${out}/${schema})
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h DEPENDS ${schema}
    COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${schema})
  list(APPEND messages ${stem}.pb.cc)
  if(schema MATCHES "_service\\.proto$")
    add_custom_command(OUTPUT ${stem}.grpc.pb.cc ${stem}.grpc.pb.h DEPENDS ${schema}
      COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${out}
        --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${schema})
    list(APPEND stubs ${stem}.grpc.pb.cc)
  endif()
endforeach()

add_library(proto STATIC ${messages})
target_include_directories(proto SYSTEM PUBLIC ${out})
target_link_libraries(proto PUBLIC lib::protobuf)
target_compile_options(proto PRIVATE -O1)

if(stubs)
  add_library(proto_services STATIC ${stubs})
  target_link_libraries(proto_services PUBLIC proto lib::grpc)
  # Stubs only forward calls, and take minutes to optimise.
  target_compile_options(proto_services PRIVATE -O0)
endif()
