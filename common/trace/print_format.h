/*
 * A tracepoint's print format, cut into pieces of one conversion each.
 *
 * libtraceevent interprets a whole format for every sample. Here a piece that only shows a field is printed directly.
 * Any other (flags, symbols, arithmetic) is the library's, and its text is kept by the values of the fields it reads.
 */
#pragma once

#include "common/trace/traceevent.h"

struct print_format;

/** NULL if the library cannot print it. @library must outlive it. */
struct print_format *print_format_create(struct traceevent *library, bool swapped);
void print_format_destroy(struct print_format *format);

void print_format_print(struct print_format *format, struct span raw, GString *out);

/** Print only the value that follows "@name=". False if the format has no such word. */
bool print_format_print_value(struct print_format *format, const char *name, struct span raw, GString *out);
