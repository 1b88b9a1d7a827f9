"""What the lab of today's attention computes, one module for each topic."""
