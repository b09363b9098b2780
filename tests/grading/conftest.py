from tests.assignments.fixtures import course as course
from tests.grading.term import term as term
