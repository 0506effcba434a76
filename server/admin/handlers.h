#pragma once

#include "server/admin/api.h"

// Each adds the RPCs on one subject.
namespace secateur::server {

void AddListHandlers(Api& api);
void AddDeclarationHandlers(Api& api);
void AddRolloutHandlers(Api& api);
void AddToolHandlers(Api& api);
void AddHostHandlers(Api& api);
void AddAccessHandlers(Api& api);
void AddUsageHandlers(Api& api);
void AddPriceHandlers(Api& api);
void AddEstimateHandlers(Api& api);

inline void AddHandlers(Api& api) {
  AddListHandlers(api);
  AddDeclarationHandlers(api);
  AddRolloutHandlers(api);
  AddToolHandlers(api);
  AddHostHandlers(api);
  AddAccessHandlers(api);
  AddUsageHandlers(api);
  AddPriceHandlers(api);
  AddEstimateHandlers(api);
}

}  // namespace secateur::server
