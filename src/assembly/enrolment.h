#pragma once

#include "assembly/caps.h"
#include "assembly/queue_book.h"
#include "assembly/records.h"

namespace muster::assembly {

// Settles which LocalQueue the assembly is in, if any, and which Workload is its record.
void find_queue(Assembly& assembly, const QueueBook& book, const Settings& settings);

// The name of its WorkloadPriorityClass; empty if it goes by its pods' priority.
std::string priority_class_of(const Assembly& assembly, const QueueBook& book);

// Adds to a queued workload what its queue and its record say.
void enrol(const Assembly& assembly, const QueueBook& book, const Caps& caps,
           const Settings& settings, Workload& workload);

void heed_protection(const Assembly& assembly, Workload& workload);
void enrol_tenant(const Assembly& assembly, Workload& workload);

}  // namespace muster::assembly
