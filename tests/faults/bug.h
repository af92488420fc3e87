#pragma once

#include "dialects/catalog.h"
#include "model/settings.h"

namespace muster::faults {

// A bug that a test plants between the scheduler and the API server, to show that the checkers
// would catch it.
enum class Bug {
  None,
  // These distort what the scheduler reads.
  OverlooksOtherSchedulers,
  OverlooksAllocations,
  OverlooksTaints,
  OverlooksRacks,
  OverlooksEnds,
  OverlooksQueues,
  OverlooksItsOwnStatus,
  OverlooksProtection,
  OverlooksPreemptionPolicy,
  ProtectsAll,
  DropsUnreadableTerms,
  DoublesQuota,
  NeverReclaims,
  NeverReserves,
  InvertsPriorities,
  TakesPodsForLost,
  TakesPodsForFailed,
  RemembersOtherTrials,
  // These distort what it reads of devices, volumes and node groups.
  DoublesCardMemory,
  OverlooksSharers,
  DoublesGpus,
  OverlooksClaims,
  OverlooksVolumeAffinity,
  TakesVolumesForAvailable,
  OverlooksAttachLimits,
  OverlooksMaxSize,
  NeverBuys,
  TakesNewNodesForUnready,
  // These change how it writes.
  TakesSilenceForRefusal,
  LeadsBeforeCatchingUp,
  NeverReleases,
  DeletesWhatSucceeded,
};

// Turns the object into what a scheduler with that bug would see. Returns whether it sees the
// object at all.
bool distort(dialects::Object& object, Bug bug);
Settings distort(Settings settings, Bug bug);

}  // namespace muster::faults
