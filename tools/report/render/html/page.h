/* The files of page/ as one document, which page/embed cuts in two where the data goes. */
#pragma once

extern const unsigned char html_page_before_data[], html_page_after_data[];
