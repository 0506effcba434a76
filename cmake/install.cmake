# What `cmake --install` installs. No file names the prefix, so the result can be moved.
include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})

install(TARGETS cli)

set(man_page ${CMAKE_BINARY_DIR}/secateur.1)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:cli>\" man
  OUTPUT_FILE \"${man_page}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(completion deploy/completions/secateur)
install(FILES ${completion}.bash DESTINATION ${share}/bash-completion/completions RENAME secateur)
install(FILES ${completion}.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES ${completion}.zsh DESTINATION ${share}/zsh/site-functions RENAME _secateur)

install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY deploy/grafana deploy/prometheus DESTINATION ${share}/secateur)

if(APPLE)
  install(DIRECTORY deploy/launchd DESTINATION ${share}/secateur)
  return()
endif()

set(system_units lib/systemd/system)
set(user_units ${share}/systemd/user)
foreach(scope system user)
  install(DIRECTORY deploy/systemd/${scope}/ DESTINATION ${${scope}_units})
  install(FILES deploy/systemd/secateur-agent.socket DESTINATION ${${scope}_units})
  install(FILES deploy/systemd/hardening.conf DESTINATION ${${scope}_units}/secateur-.service.d)
endforeach()
install(FILES deploy/systemd/secateur-agent.socket DESTINATION ${user_units}
  RENAME secateur-up.socket)
