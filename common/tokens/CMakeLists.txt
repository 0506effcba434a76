# secateur_embed_ranks(FUNCTION ENCODING...) embeds a table for each of js-tiktoken's encodings.
function(secateur_embed_ranks function)
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  set(fetch ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fetch_ranks.cmake)
  set(packings "")
  set(tables "")
  foreach(encoding IN LISTS ARGN)
    list(APPEND tables ${out}/${encoding}.table)
    list(APPEND packings
      COMMAND common_tokens_pack ${out}/package/dist/ranks/${encoding}.cjs ${out}/${encoding}.table)
  endforeach()
  add_custom_command(OUTPUT ${tables} DEPENDS common_tokens_pack ${fetch} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUT=${out} -P ${fetch} ${packings})
  secateur_embed(${function} ${tables})
endfunction()

secateur_library(PURE DEPS common_base lib::pcre2 lib::xxhash)
secateur_embed_ranks(tokens::EmbeddedRanks o200k_base)
