/* SPDX-License-Identifier: MIT */
/* Columns as wide as their text, which is escaped, and cut where the screen is too narrow. */
#ifndef CTL_TABLE_H
#define CTL_TABLE_H

#include <stdbool.h>
#include <stdio.h>

#define TABLE_MAX_COLUMNS 8

/* ANSI's numbers. */
enum colour {
	PLAIN = 0,
	BOLD = 1,
	RED = 31,
	GREEN = 32,
	YELLOW = 33,
	CYAN = 36
};

struct screen {
	FILE *out;
	size_t columns;
	bool colour;
};

struct column {
	const char *title;
	bool right;
	size_t least; /* it may be cut to this width; with 0 it is never cut */
};

struct table {
	const struct column *columns;
	size_t column_count;
	struct cell *cells;
	size_t cell_count, capacity;
};

struct screen standard_screen(void);

/* Prints escaped @text in a colour, if the screen has them. */
void screen_put(const struct screen *screen, enum colour colour, const char *text);
/* Escapes a line, and cuts it to the screen's width. */
void screen_line(const struct screen *screen, enum colour colour, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

void table_start(struct table *table, const struct column *columns, size_t count);
/* Adds the next cell, row by row. */
void table_add(struct table *table, enum colour colour, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Prints the table after an empty line, unless it has no rows, and frees it. */
void table_finish(struct table *table, const struct screen *screen);

#endif
