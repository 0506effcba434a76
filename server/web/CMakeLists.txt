secateur_library(COLD DEPS common_http common_protos server_admin server_signon)

# The dashboard is bundled in the build folder, from the packages that its lock file pins.
set(dashboard ${CMAKE_CURRENT_SOURCE_DIR}/dashboard)
set(out ${CMAKE_CURRENT_BINARY_DIR})
set(manifests ${dashboard}/package.json ${dashboard}/package-lock.json)
set(packages ${out}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${packages} DEPENDS ${manifests} VERBATIM
  COMMENT "Installing the dashboard's packages"
  COMMAND ${CMAKE_COMMAND} -E copy ${manifests} ${out}
  COMMAND npm ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${dashboard}/src/*)
add_custom_command(OUTPUT ${out}/app.js ${out}/app.css VERBATIM
  DEPENDS ${packages} ${sources} ${dashboard}/tsconfig.json
  COMMENT "Bundling the dashboard"
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${out}/node_modules
    ${out}/node_modules/.bin/esbuild ${dashboard}/src/main.tsx --outfile=${out}/app.js
    --bundle --minify --format=esm --target=es2022 --log-level=warning)

secateur_embed(server::DashboardFiles
  ${dashboard}/index.html ${dashboard}/icon.svg ${out}/app.js ${out}/app.css)
