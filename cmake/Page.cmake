# Joins the parts of the HTML report, and the plotting library from its package, into one template.

function(cuguard_embed_page)
  set(folder ${PROJECT_SOURCE_DIR}/src/report/page)
  set(parts page.html page.css findings.css charts.css tables.css
    dom.js quantities.js choices.js scope.js summary.js headings.js filter.js findings.js
    marks.js chart.js cursor.js timeline.js flame.js table.js tables.js main.js)
  set(style "")
  set(script "\"use strict\";\n")
  foreach(part IN LISTS parts)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${part})
    file(READ ${folder}/${part} text_of_${part})
    if(part MATCHES "\\.js$")
      string(APPEND script "${text_of_${part}}")
    elseif(part MATCHES "\\.css$")
      string(APPEND style "${text_of_${part}}")
    endif()
  endforeach()
  file(READ ${CUGUARD_DYGRAPHS} plotting)
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" plotting "${plotting}")

  string(REPLACE "{{style}}" "${style}" page "${text_of_page.html}")
  string(REPLACE "{{script}}" "${script}" page "${page}")
  string(REPLACE "{{plotting}}" "${plotting}" page "${page}")
  cuguard_embed(page "${page}")
endfunction()
