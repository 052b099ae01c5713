/* How the C headers declare their functions. */

#ifndef TICKWELL_INTERNAL_LINKAGE_H_
#define TICKWELL_INTERNAL_LINKAGE_H_

#ifdef TICKWELL_DISABLED

#define TW_API static inline
#define TW_INLINE static inline
#define TW_ALWAYS_INLINE
#define TW_LINKED_AS(symbol)

#else

#define TW_API
/* In every build, since some of these take their caller's frame address. */
#define TW_ALWAYS_INLINE __attribute__((always_inline))
#define TW_INLINE static inline TW_ALWAYS_INLINE
/* For a call whose first symbol must go on serving the inline functions of an
 * earlier header. */
#define TW_LINKED_AS(symbol) __asm__(symbol)

#endif

#endif /* TICKWELL_INTERNAL_LINKAGE_H_ */
