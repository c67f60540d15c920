/* plugreg: plugins, vendor lists and parameters, read without a lock and replaced while in use. */
#ifndef PLUGREG_PLUGREG_H
#define PLUGREG_PLUGREG_H

#include <plugreg/control.h>
#include <plugreg/library.h>
#include <plugreg/listing.h>
#include <plugreg/log.h>
#include <plugreg/params.h>
#include <plugreg/read.h>
#include <plugreg/registry.h>
#include <plugreg/slot.h>
#include <plugreg/status.h>
#include <plugreg/vendors.h>

#endif
