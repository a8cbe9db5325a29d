// SPDX-License-Identifier: MIT
/*
 * JSON is read here and not by a library, since those round numbers of this
 * size, and neither take comments nor say on which line a value stood.
 */
#include "words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "common/util.h"
#include "encoding.h"

struct scanner {
	struct words *words;
	const char *at;
	const char *end;
};

/* Only an error needs a line number, so no word keeps one. */
static size_t line_of(const struct source *source, const char *place)
{
	const char *end = source->bytes + source->size;
	size_t line = 1;

	for (const char *c = source->bytes; c < place; c++)
		line += *c == '\n' || (*c == '\r' && (c + 1 == end || c[1] != '\n'));
	return line;
}

static int refuse_at(const struct scanner *scanner, const char *place, const char *cause)
{
	const struct source *source = scanner->words->source;

	return fail(EINVAL, "%s: line %zu: %s", source->name, line_of(source, place), cause);
}

static int refuse(const struct scanner *scanner, const char *cause)
{
	return refuse_at(scanner, scanner->at, cause);
}

/* The text has no NUL, so that stands for its end. */
static char peek(const struct scanner *scanner)
{
	return scanner->at < scanner->end ? *scanner->at : '\0';
}

static bool take(struct scanner *scanner, char c)
{
	if (peek(scanner) != c)
		return false;
	scanner->at++;
	return true;
}

static bool ends_line(char c)
{
	return !c || c == '\n' || c == '\r';
}

static bool at_text(const struct scanner *scanner, const char *text)
{
	return (size_t)(scanner->end - scanner->at) >= strlen(text) &&
	       !memcmp(scanner->at, text, strlen(text));
}

/* The fence that comes along from Markdown is as good as a comment. */
static bool at_comment(const struct scanner *scanner)
{
	return at_text(scanner, "#") || at_text(scanner, "//") || at_text(scanner, "```");
}

static void skip_within_line(struct scanner *scanner)
{
	while (is_blank(peek(scanner)))
		scanner->at++;
	if (at_comment(scanner))
		while (!ends_line(peek(scanner)))
			scanner->at++;
}

static void skip_across_lines(struct scanner *scanner)
{
	do
		skip_within_line(scanner);
	while (take(scanner, '\n') || take(scanner, '\r'));
}

static int append(struct words *words, struct word word)
{
	if (words->count == words->capacity) {
		size_t capacity = max_size(2 * words->capacity, 1024);
		struct word *items = reallocarray(words->items, capacity, sizeof(*items));

		if (!items)
			return fail(ENOMEM, "%s: out of memory", words->source->name);
		words->items = items;
		words->capacity = capacity;
	}
	words->items[words->count++] = word;
	return 0;
}

static void skip_bare_word(struct scanner *scanner)
{
	for (; scanner->at < scanner->end; scanner->at++) {
		char c = *scanner->at;

		if (!isalnum((unsigned char)c) && (strchr("\n\r,;]", c) || at_comment(scanner)))
			return;
	}
}

static int scan_word(struct scanner *scanner)
{
	const char *start, *stop;
	char first = peek(scanner);

	if (first == '[' || first == '{')
		return refuse(scanner,
			      "a JSON object or inner array; give one flat array of values");
	if (take(scanner, '"') || take(scanner, '\'')) {
		start = scanner->at;
		while (peek(scanner) != first && !ends_line(peek(scanner)))
			scanner->at++;
		stop = scanner->at;
		if (!take(scanner, first))
			return refuse(scanner, "a quote is not closed");
	} else {
		start = scanner->at;
		skip_bare_word(scanner);
		stop = scanner->at;
	}
	while (start < stop && is_blank(*start))
		start++;
	while (start < stop && is_blank(stop[-1]))
		stop--;
	if (start == stop)
		return refuse(scanner, "a value is missing");
	return append(scanner->words, (struct word){ start, stop - start });
}

static int scan_lines(struct scanner *scanner)
{
	for (; peek(scanner); skip_across_lines(scanner)) {
		int error = scan_word(scanner);

		if (error)
			return error;
		/* Spreadsheets, and lists cut from source code, end lines with separators. */
		do
			skip_within_line(scanner);
		while (take(scanner, ',') || take(scanner, ';'));
		if (!ends_line(peek(scanner)))
			return refuse(scanner,
				      "more than one value; give a value a line, or a JSON array");
	}
	return 0;
}

static int scan_array(struct scanner *scanner)
{
	const char *last = scanner->at;

	for (skip_across_lines(scanner); !take(scanner, ']'); skip_across_lines(scanner)) {
		int error;

		if (!peek(scanner))
			return refuse_at(scanner, last, "the file ends before the array's ']'");
		last = scanner->at;
		error = scan_word(scanner);
		if (error)
			return error;
		skip_across_lines(scanner);
		if (!take(scanner, ',') && peek(scanner) && peek(scanner) != ']')
			return refuse_at(scanner, last, "a ',' or ']' must follow this value");
	}
	skip_across_lines(scanner);
	return peek(scanner) ? refuse(scanner, "text after the array's ']'") : 0;
}

int words_split(struct words *words, struct source *source)
{
	struct scanner scanner = { .words = words };
	const char *nul;

	*words = (struct words){ .source = source };
	if (!source->size)
		return 0;
	source->size = encoding_normalise(source->bytes, source->size);
	scanner.at = source->bytes;
	scanner.end = source->bytes + source->size;
	nul = memchr(source->bytes, '\0', source->size);
	if (nul)
		return refuse_at(&scanner, nul, "not text; for raw binary, give --raw");
	skip_across_lines(&scanner);
	words->is_array = take(&scanner, '[');
	return words->is_array ? scan_array(&scanner) : scan_lines(&scanner);
}

void words_free(struct words *words)
{
	free(words->items);
	*words = (struct words){ 0 };
}

int words_blame(const struct words *words, size_t index)
{
	const struct source *source = words->source;
	size_t line = line_of(source, words->items[index].text);

	if (words->is_array)
		return fail(EINVAL, "%s: line %zu: item %zu: %s", source->name, line, index + 1,
			    gpusched_last_error());
	return fail(EINVAL, "%s: line %zu: %s", source->name, line, gpusched_last_error());
}
