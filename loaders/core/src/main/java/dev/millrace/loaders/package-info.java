/**
 * Start here. A {@link dev.millrace.loaders.DataLoader} describes how a {@link dev.millrace.loaders.Dataset} or a stream
 * becomes batches. Opening it gives a {@link dev.millrace.loaders.Run}, which owns the threads and delivers each epoch's
 * {@link dev.millrace.loaders.Batch}es.
 */
@NullMarked
package dev.millrace.loaders;

import org.jspecify.annotations.NullMarked;
