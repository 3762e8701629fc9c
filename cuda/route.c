#include "route.h"

#include <math.h>

/* The first factor of a split lies within this ratio of an even share. */
#define MAX_IMBALANCE 4
/* No block holds a longer line with its neighbours. */
#define MAX_FACTOR 16384

static void search (GstCufftRoute *best, const GstCufftTrip *trip, guint n_trips, gsize offset,
                    const GstCufftChip *chip);

static void
append (GstCufftRoute *route, const GstCufftRoute *more)
{
  for (guint t = 0; t < more->cost.n_trips; t++) {
    route->trips[route->cost.n_trips] = more->trips[t];
    route->shapes[route->cost.n_trips++] = more->shapes[t];
  }
  route->cost.work_bytes += more->cost.work_bytes;
  route->cost.time += more->cost.time;
}

/* The real transform, if there is one, is the factor that stays whole. */
static void
try_split (GstCufftRoute *best, const GstCufftTrip *trip, gsize factor, guint n_trips, gsize offset,
           const GstCufftChip *chip)
{
  const GstCufftStep *step = gst_cufft_trip_transform (trip);
  const guint whole = step->real && step->inverse ? 1 : 0;
  g_autofree GstCufftRoute *routes = g_new (GstCufftRoute, 2);
  GstCufftTrip parts[2];
  gsize size_bytes = gst_cufft_trip_split (trip, whole ? trip->pass.dims[step->dim].length / factor : factor,
                                           offset, &parts[0], &parts[1]);

  routes[0].cost = routes[1].cost = (GstCufftCost){ INFINITY };
  search (&routes[whole], &parts[whole], 1, 0, chip);
  if (routes[whole].cost.time + (n_trips - 1) < best->cost.time)
    search (&routes[!whole], &parts[!whole], n_trips - 1, offset + size_bytes, chip);
  if (routes[0].cost.time + routes[1].cost.time < best->cost.time) {
    best->cost = (GstCufftCost){ .work_bytes = size_bytes };
    append (best, &routes[0]);
    append (best, &routes[1]);
  }
}

/* Replaces `best` with any faster route of `n_trips`, whose work area starts at `offset`. */
static void
search (GstCufftRoute *best, const GstCufftTrip *trip, guint n_trips, gsize offset, const GstCufftChip *chip)
{
  const GstCufftStep *step = gst_cufft_trip_transform (trip);

  if (n_trips == 1) {
    if (gst_cufft_shape_choose (&best->shapes[0], trip, chip)) {
      best->trips[0] = *trip;
      best->cost = (GstCufftCost){ best->shapes[0].time, 1 };
    }
    return;
  }
  if (!step || trip->pass.kind != GST_CUFFT_PASS_MAP || trip->pass.rank + 2 > GST_CUFFT_MAX_DIMS)
    return;
  gsize length = trip->pass.dims[step->dim].length;
  gdouble share = pow ((gdouble) length, 1.0 / n_trips), most = MIN (share * MAX_IMBALANCE, MAX_FACTOR);
  /* Both factors of such a length fit on the chip with all the neighbours that they need. */
  if (n_trips == 3 && length < chip->block_shared_bytes)
    return;
  for (gsize factor = (gsize) MAX (share / MAX_IMBALANCE, 2); factor <= (gsize) most && factor < length;
       factor++)
    if (length % factor == 0)
      try_split (best, trip, factor, n_trips, offset, chip);
}

GstCufftRoute *
gst_cufft_route_new (const GstCufftPass *pass, const GstCufftChip *chip)
{
  const GstCufftTrip whole = gst_cufft_trip_whole (pass);
  GstCufftRoute *route = g_new (GstCufftRoute, 1);

  route->cost = (GstCufftCost){ INFINITY };
  if (g_getenv ("F1"))
    try_split (route, &whole, atoi (g_getenv ("F1")), g_getenv ("NT") ? atoi (g_getenv ("NT")) : 2, 0, chip);
  else if (g_getenv ("NT"))
    search (route, &whole, atoi (g_getenv ("NT")), 0, chip);
  else // KNOB
    for (guint n_trips = 1; n_trips <= GST_CUFFT_MAX_TRIPS && n_trips < route->cost.time; n_trips++)
      search (route, &whole, n_trips, 0, chip);
  for (guint t = 1; t < route->cost.n_trips; t++)
    route->trips[t - 1].pass.output.strides[0] = route->trips[t].pass.inputs[0].array.strides[0] =
        (gssize) route->cost.work_bytes;
  return route;
}

static gdouble
estimate_library (const GstCufftPass *pass)
{
  if (g_getenv ("LIB"))
    return atof (g_getenv ("LIB")); // KNOB
  gsize length = pass->dims[pass->rank - 1].length;
  return length <= 16384 ? 1.5 : length <= 1 << 20 ? 3 : 4;
}

GstCufftCost
gst_cufft_route_weigh (const GstCufftPass *pass, const GstCufftChip *chip)
{
  if (pass->kind == GST_CUFFT_PASS_BARE)
    return (GstCufftCost){ estimate_library (pass), 1 };
  g_autofree GstCufftRoute *route = gst_cufft_route_new (pass, chip);
  return route->cost;
}
