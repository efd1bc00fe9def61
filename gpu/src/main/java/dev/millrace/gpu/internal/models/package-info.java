/** The networks that Millrace supplies, and the stored and exported forms of a model. */
@NullMarked
package dev.millrace.gpu.internal.models;

import org.jspecify.annotations.NullMarked;
