//! Groups models so that two share a group exactly if neither beats the other. Models are known by their positions.

/// The groups may overlap, and come in the order of their first members. A model that ties with none is alone in one.
pub fn groups(models: &[usize], are_tied: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (position, &one) in models.iter().enumerate() {
        for &other in &models[position + 1..] {
            let are_grouped = groups.iter().any(|group| group.contains(&one) && group.contains(&other));
            if !are_grouped && are_tied(one, other) {
                groups.push(widened(vec![one, other], models, &are_tied));
            }
        }
        if groups.iter().all(|group| !group.contains(&one)) {
            groups.push(vec![one]);
        }
    }
    groups.sort_unstable();
    groups
}

fn widened(mut group: Vec<usize>, models: &[usize], are_tied: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    for &model in models {
        if group.iter().all(|&member| member != model && are_tied(member, model)) {
            group.push(model);
        }
    }
    group.sort_unstable();
    group
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_of_five_models_share_a_group_exactly_if_they_tie_whichever_pairs_do() {
        let models = [0, 1, 2, 3, 4];
        for pattern in 0..1_u32 << 10 {
            let are_tied = |one: usize, other: usize| {
                let later = one.max(other);
                (pattern >> (later * (later - 1) / 2 + one.min(other))) & 1 == 1
            };
            let groups = groups(&models, are_tied);
            for one in models {
                for other in models {
                    let share = groups.iter().any(|group| group.contains(&one) && group.contains(&other));
                    assert_eq!(share, one == other || are_tied(one, other), "{pattern:b}");
                }
            }
        }
    }
}
