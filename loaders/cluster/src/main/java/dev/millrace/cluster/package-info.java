/** Several machines: workers that do a loader's steps, and ranks that keep in step. Start at {@link dev.millrace.cluster.Node}. */
@NullMarked
package dev.millrace.cluster;

import org.jspecify.annotations.NullMarked;
