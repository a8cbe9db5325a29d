// SPDX-License-Identifier: MIT
#include "transfer/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include "common/error.h"
#include "transfer/text.h"

#define SEPARATORS ", \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A list often comes from a file, through $(cat FILE). */
static const char *skip_filler(const char *text)
{
	for (;;) {
		text += strspn(text, SEPARATORS);
		if (*text == '#')
			text += strcspn(text, "\r\n");
		else if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			text += strlen(BYTE_ORDER_MARK);
		else
			return text;
	}
}

static bool split_port(struct address_text *entry)
{
	char *host = entry->host, *colon = strrchr(host, ':'), *end;
	unsigned long port;
	size_t length;

	if (!colon || colon == host || colon[1] < '0' || colon[1] > '9')
		return false;
	port = strtoul(colon + 1, &end, 10);
	if (*end || !port || port > UINT16_MAX)
		return false;

	length = colon - host;
	if (length > 2 && host[0] == '[' && colon[-1] == ']') {
		length -= 2;
		memmove(host, host + 1, length);
	} else if (memchr(host, ':', length)) {
		return false;
	}
	host[length] = 0;
	entry->port = port;
	return true;
}

int address_list_next(const char **cursor, struct address_text *entry)
{
	const char *start = skip_filler(*cursor);
	size_t length = strcspn(start, SEPARATORS);
	size_t room = *start == '/' ? sizeof((struct sockaddr_un){}.sun_path) : sizeof(entry->host);

	if (!length)
		return 0;
	if (length >= room)
		return fail(EINVAL, "it is longer than %zu bytes", room - 1);
	*entry = (struct address_text){};
	memcpy(entry->host, start, length);
	*cursor = start + length;
	if (*start != '/' && !split_port(entry))
		return fail(EINVAL, "\"%s\" is not HOST:PORT, [IPV6]:PORT or an absolute path",
			    printable(entry->host).text);
	return 1;
}

static void set_ip(struct address *address, const struct sockaddr *ip)
{
	*address = (struct address){};
	address->size = ip->sa_family == AF_INET ? sizeof(address->v4) : sizeof(address->v6);
	memcpy(&address->v6, ip, address->size);
}

static bool is_wildcard(const struct address *address)
{
	if (address->any.sa_family == AF_INET)
		return address->v4.sin_addr.s_addr == INADDR_ANY;
	return IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

static int resolve_host(const char *host, uint16_t port, struct address *address)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
	char service[8];
	int status;

	snprintf(service, sizeof(service), "%u", port);
	status = getaddrinfo(host, service, &hints, &found);
	if (status)
		return fail(EINVAL, "cannot find \"%s\": %s", printable(host).text,
			    gai_strerror(status));
	set_ip(address, found->ai_addr);
	freeaddrinfo(found);
	if (is_wildcard(address))
		return fail(EINVAL, "\"%s\" stands for every address: name one",
			    printable(host).text);
	return 0;
}

int address_resolve(const struct address_text *entry, struct address *address)
{
	size_t length = strlen(entry->host);

	if (entry->port)
		return resolve_host(entry->host, entry->port, address);
	*address = (struct address){ .size = sizeof(address->local), .local.sun_family = AF_UNIX };
	memcpy(address->local.sun_path, entry->host, length);
	return 0;
}

static bool is_routable(const struct sockaddr *ip)
{
	if (ip && ip->sa_family == AF_INET6)
		return !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)ip)->sin6_addr);
	return ip && ip->sa_family == AF_INET;
}

int address_of_interface(const char *interface, struct address *address)
{
	struct ifaddrs *all;
	bool exists = false;

	if (getifaddrs(&all))
		return fail(errno, "cannot list the network interfaces: %m");
	address->size = 0;
	for (struct ifaddrs *each = all; each && !address->size; each = each->ifa_next) {
		if (strcmp(each->ifa_name, interface))
			continue;
		exists = true;
		if (is_routable(each->ifa_addr))
			set_ip(address, each->ifa_addr);
	}
	freeifaddrs(all);
	if (!exists)
		return resolve_host(interface, 0, address);
	return address->size ? 0 : fail(EINVAL, "%s has no address", printable(interface).text);
}

struct address_name address_host(const struct address *address)
{
	struct address_name name = {};

	getnameinfo(&address->any, address->size, name.text, sizeof(name.text), NULL, 0,
		    NI_NUMERICHOST);
	return name;
}

struct address_name address_name(const struct address *address)
{
	const char *path = address->local.sun_path;
	struct address_name name;

	if (address_is_ip(address))
		snprintf(name.text, sizeof(name.text),
			 address->any.sa_family == AF_INET ? "%.100s:%u" : "[%.100s]:%u",
			 address_host(address).text, ntohs(address->v4.sin_port));
	else
		snprintf(name.text, sizeof(name.text), "%s",
			 *path ? printable(path).text : "its local socket");
	return name;
}
