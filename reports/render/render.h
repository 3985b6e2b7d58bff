// The forms of a document. Each escapes text in one function. The caller checks the stream.
#ifndef REPORTS_RENDER_RENDER_H
#define REPORTS_RENDER_RENDER_H

#include "reports/document/document.h"
#include "reports/folder/draft.h"

#include <stdio.h>

void render_terminal(FILE *stream, const Document *document); // leaves out figures

// False where memory ran out.
bool render_markdown(FILE *stream, const Document *document);
bool render_html(FILE *stream, const Document *document);
bool render_latex(FILE *stream, const Document *document);

void render_xml_text(FILE *stream, const char *text); // escaped, for HTML too

// The headings that a table stands under. Either may be "".
typedef struct {
    const char *heading, *subheading;
} TableCaption;

// The files that report.tex includes.
void render_latex_table(FILE *stream, const ReportTable *table, TableCaption caption);
void render_latex_figure(FILE *stream, Picture picture);

// Writes every form but the terminal's into the draft.
bool render_files(Draft *draft, const Document *document, Error *error);

#endif
