package dev.millrace.examples;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.streams.StreamSource;
import java.util.Arrays;
import java.util.function.ToDoubleFunction;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** A Reactor {@code Flux} of rows in, and a {@code Flux} of losses out. */
public final class FromFlux {
    private FromFlux() {}

    public static void main(String[] args) {
        Flux<Order> orders = Flux.range(0, 256).map(number -> new Order(new float[] {number % 3, 1}, number % 10));
        // The model is a stand-in that always guesses 5.
        ToDoubleFunction<Batch> train =
                batch -> Arrays.stream(batch.column("spent").toDoubleArray())
                        .map(spent -> Math.abs(spent - 5))
                        .average()
                        .orElseThrow();
        losses(orders, train)
                .doOnNext(loss -> System.out.println("Loss " + loss))
                .blockLast();
    }

    public record Order(float[] basket, double spent) {}

    /** Each subscription opens a run, which closes when the subscription ends in any way. */
    public static Flux<Double> losses(Flux<Order> orders, ToDoubleFunction<Batch> train) {
        var loader = DataLoader.from(StreamSource.of(orders))
                .shuffle(42)
                .batchSize(64)
                .build();

        return Flux.using(
                        loader::open,
                        run -> JdkFlowAdapter.flowPublisherToFlux(run.publisher())
                                .publishOn(Schedulers.boundedElastic(), 1)
                                .map(batch -> {
                                    double loss = train.applyAsDouble(batch);
                                    run.acknowledge(batch);
                                    return loss;
                                }),
                        Run::close)
                .subscribeOn(Schedulers.boundedElastic());
    }
}
