package dev.millrace.gpu.internal.saving;

import ai.djl.Model;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.training.ParameterStore;
import ai.djl.training.loss.Loss;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.features.Features;
import dev.millrace.gpu.Gate;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.internal.device.Copier;
import dev.millrace.gpu.internal.device.HostArray;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.rows.Rows;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** A candidate beside the served model, batch by batch. */
record Trial(long step, Losses own, Losses served, Published published, Supplier<TableModel> loader)
        implements Gate.Candidate {
    /** The mean loss of each batch, and its rows. */
    record Losses(double[] means, int[] rows) {
        static Losses of(List<RecentRows.Scored> batches, ToDoubleFunction<RecentRows.Scored> loss) {
            return new Losses(
                    batches.stream().mapToDouble(loss).toArray(),
                    batches.stream().mapToInt(batch -> batch.rows().size()).toArray());
        }

        int count() {
            return IntStream.of(rows).sum();
        }

        double mean() {
            return IntStream.range(0, rows.length)
                            .mapToDouble(i -> means[i] * rows[i])
                            .sum()
                    / count();
        }

        /** Estimates the standard deviation of one row's loss. */
        double spread() {
            double mean = mean();
            return Math.sqrt(IntStream.range(0, rows.length)
                            .mapToDouble(i -> rows[i] * Math.pow(means[i] - mean, 2))
                            .sum()
                    / (rows.length - 1));
        }

        Losses last(int batches) {
            int from = Math.max(0, rows.length - batches);
            return new Losses(
                    Arrays.copyOfRange(means, from, rows.length), Arrays.copyOfRange(rows, from, rows.length));
        }

        Losses minus(Losses other) {
            return new Losses(
                    IntStream.range(0, rows.length)
                            .mapToDouble(i -> means[i] - other.means[i])
                            .toArray(),
                    rows);
        }
    }

    /** What is known of the served snapshot, as its manifest notes it. */
    record Published(long step, double loss, double spread) {
        static final Published NONE = new Published(0, Double.NaN, Double.NaN);

        static Published in(JsonNode manifest) {
            return new Published(
                    manifest.path("step").asLong(),
                    manifest.path("loss").asDouble(Double.NaN),
                    manifest.path("spread").asDouble(Double.NaN));
        }

        void noteIn(ObjectNode manifest) {
            manifest.put("step", step);
            if (Double.isFinite(loss + spread)) {
                manifest.put("loss", loss).put("spread", spread);
            }
        }
    }

    /** Scores encoded rows as training does, with a model that training does not touch. */
    static double lossOf(TableModel served, Rows rows, Loss loss) {
        Model model = served.model();
        try (NDManager manager = model.getNDManager().newSubManager();
                NDScope temporaries = new NDScope()) {
            NDList outputs = model.getBlock()
                    .forward(
                            new ParameterStore(manager, false),
                            arrays(manager, rows, served.features().inputs()),
                            false);
            return Readback.doubles(loss.evaluate(arrays(manager, rows, List.of(Features.LABEL)), outputs)
                    .mean())[0];
        }
    }

    private static NDList arrays(NDManager manager, Rows rows, List<String> names) {
        return new NDList(Copier.BLOCKING.copy(
                manager,
                names.stream()
                        .map(name -> HostArray.of(name, rows.column(name).toTensor()))
                        .toList()));
    }

    @Override
    public double loss() {
        return own.mean();
    }

    @Override
    public double servedLoss() {
        return served.mean();
    }

    @Override
    public double publishedLoss() {
        return published.loss;
    }

    @Override
    public boolean isClearlyWorse() {
        Losses excess = own.minus(served);
        return excess.mean() > 0.02 * Math.abs(servedLoss()) + 3 * excess.spread() / Math.sqrt(excess.count());
    }

    @Override
    public boolean rowsHaveChanged() {
        return IntStream.iterate(1, batches -> batches < 2 * served.rows.length, batches -> 2 * batches)
                .mapToObj(served::last)
                .anyMatch(last -> last.mean() - published.loss
                        > 0.25 * Math.abs(published.loss) + 4 * published.spread / Math.sqrt(last.count()));
    }

    @Override
    public TableModel load() {
        return loader.get();
    }
}
