package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which rows made one training step. */
public interface JournalStep {
    long number();

    long epoch();

    /** Returns the origins of each batch's rows, in order. Their splits have only a name. */
    List<Origins> batches();
}
