#pragma once

#include "dialects/catalog.h"
#include "model/settings.h"

namespace muster::faults {

// Planted between the scheduler and the world, to show that the auditor would notice.
enum class Bug {
  None,
  // In what it reads.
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
  // In what it reads of devices, volumes and node groups.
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
  // In how it writes.
  TakesSilenceForRefusal,
  LeadsBeforeCatchingUp,
  NeverReleases,
  DeletesWhatSucceeded,
};

// Makes the object what a scheduler with that bug would see. Returns whether it sees it at all.
bool distort(dialects::Object& object, Bug bug);
Settings distort(Settings settings, Bug bug);

}  // namespace muster::faults
