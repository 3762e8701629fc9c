/* The enumerations and the integer arithmetic that host code and kernels share. Valid for gcc and NVRTC. */
#pragma once

#ifdef __CUDACC_RTC__
#define GST_CUFFT_INLINE static __device__ __forceinline__
#define GST_CUFFT_CONSTANT static __device__ constexpr
#define GST_CUFFT_INFINITY __int_as_float (0x7f800000)
#else
#define GST_CUFFT_INLINE static inline __attribute__ ((always_inline))
#define GST_CUFFT_CONSTANT GST_CUFFT_INLINE
#define GST_CUFFT_INFINITY __builtin_inff ()
#endif

/* The type of one stored component. S4 exists only in complex pairs, with I in the high half of a byte. */
typedef enum {
  GST_CUFFT_U8,
  GST_CUFFT_S8,
  GST_CUFFT_U16,
  GST_CUFFT_S16,
  GST_CUFFT_S24,
  GST_CUFFT_U32,
  GST_CUFFT_S32,
  GST_CUFFT_S4,
  GST_CUFFT_F16,
  GST_CUFFT_F32,
  GST_CUFFT_F64,
} GstCufftType;

typedef enum {
  GST_CUFFT_COMBINE_NONE,
  GST_CUFFT_COMBINE_COMPLEX,
  GST_CUFFT_COMBINE_MULTIPLY,
  GST_CUFFT_COMBINE_CROSS,
} GstCufftCombine;

typedef enum {
  GST_CUFFT_AVERAGE_NONE,
  GST_CUFFT_AVERAGE_MEAN,
  GST_CUFFT_AVERAGE_MAX,
  GST_CUFFT_AVERAGE_MIN,
  GST_CUFFT_AVERAGE_EXPONENTIAL,
} GstCufftAverage;

/* The steps of a pass; see GstCufftStep. */
typedef enum {
  /* Along `dim`. With `real`, forward takes real values to a half spectrum and is the pass's first transform,
   * and inverse takes a half spectrum to real values and is its last; it ignores the imaginary parts of the
   * DC and Nyquist bins. Without, real values count as complex ones. */
  GST_CUFFT_STEP_TRANSFORM,
  GST_CUFFT_STEP_AFFINE,   /* v * scale + zero, in both parts */
  GST_CUFFT_STEP_MULTIPLY, /* v * operand, which makes v complex if the operand is */
  GST_CUFFT_STEP_SUBTRACT, /* v - operand, which is complex if v is */
  GST_CUFFT_STEP_MASK,     /* 0 where the real operand is 0, whatever v is; else v */
  GST_CUFFT_STEP_EDGE, /* v if edge_begin <= i < edge_end, else 0; i is counted as an offset into the operand,
                          which has no memory */
  GST_CUFFT_STEP_TWIDDLE, /* v * exp (-+2 pi i a b / period), + if `inverse`, where a and b are the positions
                           * on `dim` and `dim` + 1, plus the launch's origin[0] and origin[1] */
  GST_CUFFT_STEP_POWER,   /* |v|^2, real */
  GST_CUFFT_STEP_MAGNITUDE, /* |v|, real */
  GST_CUFFT_STEP_DECIBEL,   /* gst_cufft_decibel (v, scale) of real v */
  /* Leaves v, and stores the sum of |v| along `dim` in the real operand. It stands between two transforms
   * along `dim`, in a pass that transforms nothing else. */
  GST_CUFFT_STEP_TALLY,
} GstCufftStepKind;

#define GST_CUFFT_MAX_RANK 8
/* The frames, a frame's axes, and room for the factors of a transform that is split. */
#define GST_CUFFT_MAX_DIMS (GST_CUFFT_MAX_RANK + 2)
#define GST_CUFFT_MAX_STEPS 20

GST_CUFFT_CONSTANT int
gst_cufft_type_bits (GstCufftType type)
{
  return type == GST_CUFFT_S4                                                      ? 4
         : type == GST_CUFFT_U8 || type == GST_CUFFT_S8                            ? 8
         : type == GST_CUFFT_U16 || type == GST_CUFFT_S16 || type == GST_CUFFT_F16 ? 16
         : type == GST_CUFFT_S24                                                   ? 24
         : type == GST_CUFFT_F64                                                   ? 64
                                                                                   : 32;
}

GST_CUFFT_CONSTANT int
gst_cufft_type_is_unsigned (GstCufftType type)
{
  return type == GST_CUFFT_U8 || type == GST_CUFFT_U16 || type == GST_CUFFT_U32;
}

GST_CUFFT_CONSTANT int
gst_cufft_type_is_integer (GstCufftType type)
{
  return type < GST_CUFFT_F16;
}

/* The length of a group when the whole stream is averaged. */
#define GST_CUFFT_WHOLE_STREAM (1ll << 61)

/* The frames of one chunk, and how they fall into the groups of an average. Group 0 goes on with the
 * `carried` frames that earlier chunks left open. */
typedef struct {
  long long n_frames;
  long long group_frames; /* the frames that make one average */
  long long carried;      /* less than group_frames */
  long long runs;         /* partial results a group; see GstCufftPass.average */
  long long flush;        /* 1 at the end of the stream: an open last group comes out too */
} GstCufftGroups;

/* The groups that hold any frame, carried ones included. */
GST_CUFFT_INLINE long long
gst_cufft_groups_count (GstCufftGroups groups)
{
  return (groups.carried + groups.n_frames + groups.group_frames - 1) / groups.group_frames;
}

/* The groups that come out of this chunk: all, or all but the last. */
GST_CUFFT_INLINE long long
gst_cufft_groups_finished (GstCufftGroups groups)
{
  return groups.flush ? gst_cufft_groups_count (groups)
                      : (groups.carried + groups.n_frames) / groups.group_frames;
}

/* The first of the chunk's frames in `group`. The group ends where the next begins. */
GST_CUFFT_INLINE long long
gst_cufft_groups_begin (GstCufftGroups groups, long long group)
{
  long long frame = group * groups.group_frames - groups.carried;
  return frame < 0 ? 0 : frame > groups.n_frames ? groups.n_frames : frame;
}

/* The frames that `group` has seen by the end of this chunk, carried ones included. */
GST_CUFFT_INLINE long long
gst_cufft_groups_seen (GstCufftGroups groups, long long group)
{
  return gst_cufft_groups_begin (groups, group + 1) + groups.carried - group * groups.group_frames;
}

#define GST_CUFFT_MAX_SLOTS 24

/* What changes from one run of a pass to the next. Addresses are the device's. */
typedef struct {
  char *slots[GST_CUFFT_MAX_SLOTS]; /* the memory behind each GstCufftArray.slot of the pass */
  GstCufftGroups groups;
  long long edge_begin, edge_end; /* see GST_CUFFT_STEP_EDGE */
  long long origin[2];            /* see GST_CUFFT_STEP_TWIDDLE */
  unsigned long long *clips;      /* where a pass with `counts_clips` adds its count */
  const double *carry_in;         /* see GST_CUFFT_PASS_MERGE */
  double *carry_out;
} GstCufftLaunch;
