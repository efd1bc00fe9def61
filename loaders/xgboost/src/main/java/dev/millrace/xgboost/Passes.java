package dev.millrace.xgboost;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Paths;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a loader once to learn its features and sizes, and then gives the same blocks as often as XGBoost asks. Nothing is committed. */
final class Passes implements AutoCloseable {
    final List<Block.Outline> outlines = new ArrayList<>();
    Groups groups = new Groups();
    /** How many values each row has of each kind of info. */
    final Map<String, Integer> infoWidths = new TreeMap<>();

    private final DataLoader loader;
    private final Path folder;
    private final Set<String> withoutOrigin = new HashSet<>();
    private @Nullable Spool spool;
    private MatrixColumns columns;
    private final Map<String, FeatureReader> readers = new LinkedHashMap<>();
    private final Map<String, String> roles = new TreeMap<>();
    private @Nullable Run run;
    private Iterator<Batch> batches = Collections.emptyIterator();
    private int position;

    Passes(DataLoader loader, MatrixColumns columns, Path folder) {
        if (loader.length().isUnbounded()) {
            throw new IllegalArgumentException("A matrix needs data that ends; read a topic untilEnd()");
        }
        this.loader = loader;
        this.columns = columns;
        this.folder = folder;
        spool = Blueprint.planOf(loader).input().isRepeatable() ? null : new Spool(folder);
    }

    /** Makes the first pass, and returns the columns as it found them. */
    MatrixColumns survey() {
        while (true) {
            try {
                return surveyOnce();
            } catch (LargeNumbers.BadOrigin e) {
                startAgainWithout(e.column);
            }
        }
    }

    private void startAgainWithout(String origin) {
        Input input = Blueprint.planOf(loader).input();
        if (!input.isRepeatable() && !input.isSeekable()) {
            throw new DataException(
                    "Column \"" + origin
                            + "\" starts with only large numbers and has small ones later, and its source cannot be read again; shuffle or cache it");
        }
        withoutOrigin.add(origin);
        outlines.clear();
        readers.clear();
        groups = new Groups();
        if (spool != null) {
            spool.close();
            spool = new Spool(folder);
        }
    }

    private MatrixColumns surveyOnce() {
        Schema last = Schema.empty();
        try (Run first = loader.open()) {
            for (Iterator<Batch> loop = first.browse(); loop.hasNext(); ) {
                Batch batch = loop.next();
                if (!batch.isFiller()) {
                    Rows rows = flat(batch);
                    last = rows.schema();
                    add(rows);
                }
            }
        }
        if (outlines.isEmpty()) {
            throw new DataException("The loader has no rows");
        }
        for (String name : Stream.concat(readers.keySet().stream(), columns.categorical.stream())
                .toList()) {
            if (!last.has(name)) {
                throw new DataException(
                        "There is no column \"" + name + "\"; the columns are " + String.join(", ", last.names()));
            }
        }
        columns = columns.fixing(
                readers.values().stream().map(FeatureReader::freeze).toList());
        return columns;
    }

    private static Rows flat(Batch batch) {
        return Paths.flattened(batch.rows(), name -> false);
    }

    private void add(Rows rows) {
        if (outlines.isEmpty()) {
            start(rows.schema());
        }
        if (columns.fitted.isEmpty() && columns.features.isEmpty()) {
            rows.schema().names().stream()
                    .filter(name -> !readers.containsKey(name) && !roles.containsValue(name))
                    .findFirst()
                    .ifPresent(name -> {
                        throw new DataException(
                                "The feature types are inconsistent: batch %d has the new column \"%s\"; name the features with features(...)"
                                        .formatted(outlines.size() + 1, name));
                    });
        }
        Block block = encode(rows, outlines.size() + 1);
        if (roles.containsKey(Groups.ROLE)) {
            groups.add(
                    rows,
                    roles.get(Groups.ROLE),
                    roles.containsKey(Block.WEIGHT) ? info(rows, roles.get(Block.WEIGHT)) : null);
        }
        outlines.add(block.outline());
        if (spool != null) {
            spool.write(block);
        }
    }

    private void start(Schema schema) {
        roles.putAll(columns.roles);
        if (!columns.fitted.isEmpty()) {
            // Rows for prediction have no label. A base margin is part of the prediction, so it is still needed.
            roles.entrySet()
                    .removeIf(role ->
                            !schema.has(role.getValue()) && !role.getKey().equals(Block.MARGIN));
            columns.fitted.forEach(feature -> readers.put(feature.column(), new FeatureReader(feature)));
        } else {
            (columns.features.isEmpty()
                            ? schema.names().stream()
                                    .filter(name -> !roles.containsValue(name))
                                    .toList()
                            : columns.features)
                    .forEach(name -> readers.put(
                            name,
                            new FeatureReader(
                                    name, columns.categorical.contains(name), !withoutOrigin.contains(name))));
        }
    }

    private Block encode(Rows rows, int number) {
        SortedMap<String, float[]> info = new TreeMap<>();
        roles.forEach((role, name) -> {
            if (!role.equals(Groups.ROLE) && !(role.equals(Block.WEIGHT) && roles.containsKey(Groups.ROLE))) {
                float[] values = info(rows, name);
                if (infoWidths.computeIfAbsent(role, unused -> values.length / rows.size()) * rows.size()
                        != values.length) {
                    throw new DataException(
                            "In batch " + number + ", column \"" + name + "\" has another shape than before");
                }
                info.put(role, values);
            }
        });
        return new Block(
                rows.size(),
                readers.values().stream()
                        .map(reader -> reader.read(rows, number))
                        .toList(),
                info);
    }

    /** Reads a label, weight or margin, which must mean the same in every batch and in every matrix. */
    private static float[] info(Rows rows, String name) {
        Column column = rows.column(name);
        if (column.type() instanceof ColumnType.Timestamp) {
            throw new DataException("Column \"" + name
                    + "\" holds times, whose unit can change between batches; turn it into a number in a map");
        }
        if (column.type() instanceof ColumnType.Category category
                && !category.vocabulary().isFrozen()) {
            throw new DataException("Column \"" + name
                    + "\" would be numbered differently in each matrix; declare its category with a frozen Vocabulary");
        }
        return FeatureReader.floats(column, false);
    }

    void rewind() {
        position = 0;
        closeRun();
        if (spool != null) {
            spool.rewind();
        }
    }

    Block next() {
        if (spool != null) {
            return spool.read(readers.size(), infoWidths.keySet());
        }
        if (run == null) {
            run = loader.open();
            batches = run.browse();
        }
        Block block = batches.hasNext() ? encode(flat(batches.next()), position + 1) : null;
        boolean last = position == outlines.size() - 1;
        if (block == null
                || !block.outline().equals(outlines.get(position))
                || (last && batches.hasNext() && !batches.next().isFiller())) {
            throw new DataException("XGBoost reads its input several times, and from batch " + (position + 1)
                    + " on this pass differs from the first; make the loader's steps repeatable, or cache() it");
        }
        position++;
        return block;
    }

    private void closeRun() {
        try (Run open = run) {
            run = null;
        }
    }

    @Override
    public void close() {
        try (Spool open = spool) {
            closeRun();
        }
    }
}
