# SPDX-License-Identifier: GPL-2.0-only
obj-m := gpusched.o

gpusched-y := $(addprefix kmod/,admin.o claim.o ioctl.o main.o netlink.o owner.o status.o)
gpusched-y += $(addprefix kmod/core/,card.o claim.o describe.o grant.o policy.o queue.o)
gpusched-y += $(addprefix kmod/core/,timer.o yield.o)

ccflags-y := -I$(src)/include/uapi
