package dev.millrace.sampling.internal;

import java.util.function.LongUnaryOperator;

/** Gives the index at each position of an epoch. */
@FunctionalInterface
public interface Order extends LongUnaryOperator {
    /** Replaces positions by their indices. Done together, their waits for memory and for multiplications overlap. */
    default void replaceAll(long[] positions) {
        for (int i = 0; i < positions.length; i++) {
            positions[i] = applyAsLong(positions[i]);
        }
    }

    static Order of(LongUnaryOperator function) {
        return function instanceof Order order ? order : function::applyAsLong;
    }

    /** Returns the order that takes each of this one's results through another. */
    default Order then(Order next) {
        Order first = this;
        return new Order() {
            @Override
            public long applyAsLong(long position) {
                return next.applyAsLong(first.applyAsLong(position));
            }

            @Override
            public void replaceAll(long[] positions) {
                first.replaceAll(positions);
                next.replaceAll(positions);
            }
        };
    }
}
