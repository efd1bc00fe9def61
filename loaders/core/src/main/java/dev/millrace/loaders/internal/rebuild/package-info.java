/** Builds users' loaders and batch samplers again for a rank. */
@NullMarked
package dev.millrace.loaders.internal.rebuild;

import org.jspecify.annotations.NullMarked;
