# Adds gpsr_udunits: the library UDUNITS-2, and the header udunits_database.hpp, which holds its XML files as one
# string. So a program needs no file of them where it runs.
if(GPSR_MANYLINUX)
  # auditwheel would count on the system to have Expat.
  find_library(GPSR_UDUNITS_LIBRARY libudunits2.a REQUIRED)
  find_library(GPSR_EXPAT_LIBRARY libexpat.a REQUIRED)
else()
  find_library(GPSR_UDUNITS_LIBRARY udunits2 REQUIRED)
endif()
find_path(GPSR_UDUNITS_INCLUDE udunits2.h PATH_SUFFIXES udunits2 REQUIRED)
find_path(GPSR_UDUNITS_DATABASE udunits2-base.xml HINTS ${GPSR_UDUNITS_INCLUDE}/.. ${GPSR_UDUNITS_INCLUDE}/../..
          PATH_SUFFIXES share/udunits share/xml/udunits REQUIRED)

function(gpsr_write_udunits_database header)
  set(units "")
  foreach(part prefixes base derived accepted common)
    file(READ ${GPSR_UDUNITS_DATABASE}/udunits2-${part}.xml text)
    string(REGEX REPLACE ".*<unit-system>(.*)</unit-system>.*" "\\1" text "${text}")
    string(REGEX REPLACE "<(definition|comment)>[^<]*</(definition|comment)>" "" text "${text}")
    string(REGEX REPLACE ">[ \t\r\n]+<" "><" text "${text}")
    string(APPEND units "${text}")
  endforeach()
  file(CONFIGURE OUTPUT ${header} @ONLY CONTENT [[
#pragma once
inline constexpr char kUdunitsDatabase[] =
    R"xml(<?xml version="1.0" encoding="US-ASCII"?><unit-system>@units@</unit-system>)xml";
]])
endfunction()
gpsr_write_udunits_database(${PROJECT_BINARY_DIR}/udunits/udunits_database.hpp)

add_library(gpsr_udunits INTERFACE)
target_include_directories(gpsr_udunits SYSTEM INTERFACE ${GPSR_UDUNITS_INCLUDE} ${PROJECT_BINARY_DIR}/udunits)
target_link_libraries(gpsr_udunits INTERFACE ${GPSR_UDUNITS_LIBRARY} ${GPSR_EXPAT_LIBRARY})
