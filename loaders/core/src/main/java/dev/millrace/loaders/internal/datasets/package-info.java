/** The built-in datasets, and the file of a cache. */
@NullMarked
package dev.millrace.loaders.internal.datasets;

import org.jspecify.annotations.NullMarked;
