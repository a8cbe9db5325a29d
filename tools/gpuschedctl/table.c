// SPDX-License-Identifier: MIT
#include "table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include "common/util.h"
#include "ctl.h"
#include "parse.h"
#include "text.h"

#define GAP 2

struct cell {
	enum colour colour;
	char *text;
};

struct screen standard_screen(void)
{
	const char *columns = getenv("COLUMNS"), *terminal = getenv("TERM");
	const char *no_colour = getenv("NO_COLOR");
	struct screen screen = { .out = stdout, .columns = 80 };
	struct winsize size;
	uint64_t number;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col)
		screen.columns = size.ws_col;
	else if (columns && !parse_number(columns, 1, 1000, &number))
		screen.columns = number;
	screen.colour = isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal &&
			strcmp(terminal, "dumb") != 0;
	return screen;
}

void screen_put(const struct screen *screen, enum colour colour, const char *text)
{
	if (screen->colour && colour != PLAIN)
		fprintf(screen->out, "\033[%dm%s\033[m", colour, text);
	else
		fputs(text, screen->out);
}

void screen_line(const struct screen *screen, enum colour colour, const char *format, ...)
{
	struct text line;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line.s, sizeof(line.s), format, arguments);
	va_end(arguments);
	screen_put(screen, colour, text_fit(line.s, screen->columns).s);
	fputc('\n', screen->out);
}

void table_start(struct table *table, const struct column *columns, size_t count)
{
	*table = (struct table){ .columns = columns, .column_count = count };
	for (size_t i = 0; i < count; i++)
		table_add(table, BOLD, "%s", columns[i].title);
}

void table_add(struct table *table, enum colour colour, const char *format, ...)
{
	struct text raw;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw.s, sizeof(raw.s), format, arguments);
	va_end(arguments);
	if (table->cell_count == table->capacity) {
		table->capacity = 2 * table->capacity + 64;
		table->cells = check_allocation(
			reallocarray(table->cells, table->capacity, sizeof(*table->cells)));
	}
	table->cells[table->cell_count++] =
		(struct cell){ colour, check_allocation(strdup(text_safe(raw.s).s)) };
}

/* Takes a column at a time from whichever has most to spare. */
static void fit_widths(const struct table *table, size_t *widths, size_t room)
{
	size_t total = GAP * (table->column_count - 1);

	for (size_t i = 0; i < table->column_count; i++)
		total += widths[i];
	for (; total > room; total--) {
		size_t widest = 0, most_spare = 0;

		for (size_t i = 0; i < table->column_count; i++) {
			size_t least = table->columns[i].least;

			if (least && widths[i] > least + most_spare) {
				most_spare = widths[i] - least;
				widest = i;
			}
		}
		if (!most_spare)
			return;
		widths[widest]--;
	}
}

static void print_row(const struct table *table, const struct cell *row, const size_t *widths,
		      const struct screen *screen)
{
	size_t printed = 0, start = 0;

	for (size_t i = 0; i < table->column_count && start < screen->columns; i++) {
		size_t width = min_size(widths[i], screen->columns - start);
		struct text text = text_fit(row[i].text, width);
		size_t used = text_width(text.s);
		size_t indent = start + (table->columns[i].right ? width - used : 0);

		if (used) {
			fprintf(screen->out, "%*s", (int)(indent - printed), "");
			screen_put(screen, row[i].colour, text.s);
			printed = indent + used;
		}
		start += width + GAP;
	}
	fputc('\n', screen->out);
}

void table_finish(struct table *table, const struct screen *screen)
{
	size_t widths[TABLE_MAX_COLUMNS] = { 0 }, count = table->column_count;

	if (table->cell_count > count) {
		for (size_t row = 0; row < table->cell_count; row += count)
			for (size_t i = 0; i < count; i++)
				widths[i] =
					max_size(widths[i], text_width(table->cells[row + i].text));
		fit_widths(table, widths, screen->columns);
		fputc('\n', screen->out);
		for (size_t row = 0; row < table->cell_count; row += count)
			print_row(table, &table->cells[row], widths, screen);
	}
	for (size_t i = 0; i < table->cell_count; i++)
		free(table->cells[i].text);
	free(table->cells);
}
